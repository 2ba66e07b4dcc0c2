"""The EyeLink eye tracker."""
