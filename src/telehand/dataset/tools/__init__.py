"""What `telehand dataset` does: describing, checking and rewriting whole datasets."""
