"""Moving memory in and out: a user's export, its restoring, and notes that another tool derived."""
