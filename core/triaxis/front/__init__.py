"""The methods of `Memory`, one module for each group. They check arguments and leave the work to the core."""
