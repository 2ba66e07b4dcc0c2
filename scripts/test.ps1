# Installs all that the tests need in .venv, then runs those that can differ on Windows.
# Arguments go to pytest, in place of those tests.
$ErrorActionPreference = 'Stop'
Set-Location -LiteralPath (Split-Path $PSScriptRoot)
. ./scripts/_setup.ps1

New-Venv .venv
$python = '.venv/Scripts/python.exe'
$install = '-m', 'pip', 'install', '--quiet', '--disable-pip-version-check', '--no-deps'
Invoke-Checked $python ($install + '--require-hashes', '--requirement', 'requirements.lock')
Invoke-Checked $python ($install + '--editable', '.')
Invoke-Checked $python (@('tests/windows/run.py') + $args)
