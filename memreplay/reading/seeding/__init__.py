"""The brief of `mem seed`: material from which an agent writes a project's first memories."""
