"""Which files are notes, and which are media."""

IMAGES = (
    ".png",
    ".jpg",
    ".jpeg",
    ".gif",
    ".svg",
    ".webp",
    ".avif",
    ".bmp",
    ".tif",
    ".tiff",
    ".ico",
)
SOUNDS = (".mp3", ".wav", ".ogg", ".oga", ".m4a", ".flac", ".opus", ".aac", ".spx", ".3gp")
VIDEOS = (".mp4", ".webm", ".ogv", ".mov", ".mkv")
MEDIA = IMAGES + SOUNDS + VIDEOS
NOTES = (".md", ".markdown", ".txt")
