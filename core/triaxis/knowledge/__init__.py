"""What is known about a user: facts that stay true, the profile, and shared knowledge."""
