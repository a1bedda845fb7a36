"""From a user's pictures, folder or video to the few views that are described."""
