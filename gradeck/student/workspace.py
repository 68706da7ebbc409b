"""Moved to gradeck.workspace."""

from gradeck.workspace import MARKER, files_below, find_workspace, workspace_files, write_new

__all__ = ["MARKER", "files_below", "find_workspace", "workspace_files", "write_new"]
