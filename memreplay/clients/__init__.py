"""What each agent client needs, sends and takes."""
