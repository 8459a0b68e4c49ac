"""The Python API. Every front end is built on it."""

from jaxlint.findings import Finding, Related
from jaxlint.project.batch import Report, check_paths
from jaxlint.project.checker import Checker, FileReport, Options
from jaxlint.source.errors import UsageError

__all__ = ["Checker", "FileReport", "Finding", "Options", "Related", "Report", "UsageError", "check_paths"]
