"""The tables of a term."""

VERSION = 2

TABLES = """
CREATE TABLE IF NOT EXISTS settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS people (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL, name TEXT NOT NULL, email TEXT NOT NULL,
    enrolled INTEGER NOT NULL DEFAULT 1, role TEXT NOT NULL DEFAULT 'student',
    alias TEXT UNIQUE, token_hash TEXT UNIQUE
);
INSERT OR IGNORE INTO people (number, id, name, email, role)
    VALUES (0, '', 'Instructor', '', 'instructor');
CREATE TABLE IF NOT EXISTS sessions (
    hash TEXT PRIMARY KEY, person INTEGER NOT NULL REFERENCES people, expires REAL NOT NULL
);
CREATE TABLE IF NOT EXISTS courses (digest TEXT PRIMARY KEY, archive BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS assignments (
    name TEXT PRIMARY KEY, course TEXT NOT NULL, edition TEXT NOT NULL, details TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS extensions (
    assignment TEXT NOT NULL REFERENCES assignments ON UPDATE CASCADE ON DELETE CASCADE,
    person INTEGER NOT NULL REFERENCES people, deadline INTEGER,
    extra_attempts INTEGER NOT NULL, reopened INTEGER NOT NULL, PRIMARY KEY (assignment, person)
);
CREATE TABLE IF NOT EXISTS attempts (
    receipt TEXT PRIMARY KEY, assignment TEXT NOT NULL REFERENCES assignments ON UPDATE CASCADE,
    person INTEGER NOT NULL REFERENCES people, number INTEGER NOT NULL, received INTEGER,
    digest TEXT NOT NULL, size INTEGER NOT NULL, work TEXT NOT NULL,
    files TEXT NOT NULL, notes TEXT NOT NULL, origin TEXT NOT NULL,
    UNIQUE (assignment, person, number)
);
CREATE TABLE IF NOT EXISTS work (key TEXT PRIMARY KEY, archive BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS verdicts (
    edition TEXT NOT NULL, work TEXT NOT NULL, cases TEXT NOT NULL, score REAL, max_score REAL,
    problem TEXT NOT NULL, result TEXT, PRIMARY KEY (edition, work, cases)
);
CREATE TABLE IF NOT EXISTS entries (
    number INTEGER PRIMARY KEY, assignment TEXT NOT NULL REFERENCES assignments ON UPDATE CASCADE,
    person INTEGER NOT NULL REFERENCES people, exercise TEXT NOT NULL, name TEXT NOT NULL,
    author INTEGER NOT NULL REFERENCES people, time INTEGER NOT NULL, points REAL,
    comment TEXT NOT NULL, work TEXT NOT NULL, basis TEXT NOT NULL, maximum REAL NOT NULL,
    rubric TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS entries_by_student ON entries (assignment, person);
"""
