"""From a selection's members to images: exact counts per pixel, then colours."""
