"""The workers that own the pumps, the inputs and the tracker."""
