"""The pages behind `mem ui`, rendered on the server from the Python API."""
