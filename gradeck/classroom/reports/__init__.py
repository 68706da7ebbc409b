"""The pages and tables that report on a class."""
