# Installs the base package in .venv-demo, and simulates one visit into demo-data.
$ErrorActionPreference = 'Stop'
Set-Location -LiteralPath (Split-Path $PSScriptRoot)
. ./scripts/_setup.ps1

New-Venv .venv-demo
Write-Host 'Installing pavctl in .venv-demo ...'
Invoke-Checked .venv-demo/Scripts/python.exe '-m', 'pip', 'install', '--quiet', '--disable-pip-version-check', '.'
Invoke-Checked .venv-demo/Scripts/pavctl.exe 'simulate', '--subject', '01', '--out', 'demo-data'

Write-Host
Write-Host 'For more commands, run: .venv-demo\Scripts\pavctl --help'
Write-Host "The BIDS dataset is in $PWD\demo-data"
Write-Host "Open the report: $PWD\demo-data\derivatives\pavctl\sub-01.html"
