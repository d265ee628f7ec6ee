"""A file a command, named after it. A trailing underscore avoids a Python keyword."""
