"""What happens at each moment of an agent's session. Most calls have nothing to say, so imports stay light."""
