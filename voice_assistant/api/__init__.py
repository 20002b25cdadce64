"""The values that cross the plugin's border: frames, tool schemas and results."""
