"""LibreOffice as an independent spreadsheet engine, and as a writer of xls and ods files."""

import shutil
import subprocess

import pytest

TIMEOUT_SECONDS = 300

needs_libreoffice = pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")


def convert_workbooks(paths, extension, output_directory):
    """Recalculate and save each workbook in another format, and return the new paths."""
    profile = f"-env:UserInstallation={(output_directory / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", extension]
    command += ["--outdir", output_directory, *paths]
    subprocess.run(command, check=True, capture_output=True, timeout=TIMEOUT_SECONDS)
    return [output_directory / f"{path.stem}.{extension}" for path in paths]
