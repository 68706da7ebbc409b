"""Learning platforms: from a bulk download to submissions, and from marks to a gradebook.

Each platform has one file. They share these, in the order in which they run:

- recognise.py asks each platform whether an entry's name, or a sheet, is its own.
- download.py lists a download and finds its students, by the label of each entry.
- students.py reads one student's entries, and versions.py picks among files sent twice.
- sheets.py reads a CSV file, and gradebook.py fills one in.
- roster.py reads a list of students, and matching.py finds them in a download.
"""
