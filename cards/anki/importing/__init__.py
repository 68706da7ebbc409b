"""Anki packages to #card notes. `importer` runs these steps:

archive, collection    read the zip, and the Anki notes in its database
conversion             choose the cards to write for each Anki note, by way of
    templates              which fills in the note type's templates,
    tidying                which makes the HTML regular, and
    markdown, escaping     which turn it into Markdown
layout, folder         arrange the cards as note files, and write those and the media
"""
