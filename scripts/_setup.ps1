# Sourced by the other PowerShell scripts, from the top of the checkout.

# Runs a program, and ends the script if it fails.
function Invoke-Checked($Program, [string[]] $Arguments) {
    & $Program @Arguments
    if ($LASTEXITCODE -ne 0) { exit $LASTEXITCODE }
}

# Makes a virtual environment in $Folder, unless one is there.
function New-Venv($Folder) {
    if (Test-Path "$Folder/Scripts/pip.exe") { return }
    $python = if ($env:PYTHON) { $env:PYTHON } elseif (Get-Command py -ErrorAction Ignore) { 'py' } else { 'python' }
    $found = Get-Command $python -ErrorAction Ignore
    if ($found) { & $python -c 'import sys; sys.exit(sys.version_info < (3, 11))' }
    if (-not $found -or $LASTEXITCODE -ne 0) {
        Write-Host 'pavctl needs Python 3.11 or newer. Install it, or name it: $env:PYTHON = "C:\Python311\python.exe"'
        exit 2
    }
    Invoke-Checked $python '-m', 'venv', '--clear', $Folder
}
