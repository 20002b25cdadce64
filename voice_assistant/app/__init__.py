"""The application: settings, the command line and the server. It builds the host and models."""
