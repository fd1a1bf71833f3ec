"""What a file's name says about its kind."""


def _extensions(names: str) -> frozenset[str]:
    return frozenset(f".{name}" for name in names.split())


VIDEOS = _extensions(
    "264 265 3g2 3gp 3gpp asf av1 avc avi dav divx dv dvr-ms f4v flv h263 h264 h265 hevc ifv ivf"
    " m1v m2t m2ts m2v m4v mj2 mjpeg mjpg mkv mod mov mp4 mpe mpeg mpg mts mxf nut ogm ogv ps qt"
    " rm rmvb tod tp trp ts vob webm wmv wtv y4m"
)
IMAGES = _extensions("bmp jpeg jpg pgm png ppm tif tiff webp")
NEVER_VIDEOS = IMAGES | _extensions(
    "avif heic svg"
    " cfg csv htm html ini json log md parquet pdf py srt toml tsv txt vtt xlsx xml yaml yml zip"
    " asx cue ffconcat m3u m3u8 mpd pls sdp xspf"
)


def extension_of(name: str) -> str:
    """A file name's lower-case extension with its dot, or "(none)"."""
    stem, _, extension = name.rpartition(".")
    return f".{extension.lower()}" if stem and extension else "(none)"
