"""How well the measure and some baselines agree with a user's labels."""
