"""The domain axis: topics learned from each user's memories, and routing by them."""
