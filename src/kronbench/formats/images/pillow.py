"""GIF, BMP and JPEG, through Pillow. A changed file is encoded afresh, with the metadata it can take."""

import io
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import ExifTags, Image

from kronbench.errors import UserError
from kronbench.formats import guards
from kronbench.formats.images.frame import Frame, check_frames

ORIENTATION = ExifTags.Base.Orientation
WRITTEN = ("dpi", "icc_profile", "transparency", "exif", "comment", "loop", "background")
# What Pillow lists among the metadata, though it only describes the encoding.
ENCODING = ("jfif", "adobe", "progress", "version", "compression", "extension", "interlace", "bbox", "blend")


@dataclass(frozen=True)
class Pillow:
    format: str

    def decode(self, content: bytes, files: int = 1) -> list[Frame]:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            try:
                image = Image.open(io.BytesIO(content), formats=[self.format])
            except Image.DecompressionBombError:
                raise UserError(
                    f"it is past the limit of {guards.MAX_PIXELS:,} pixels in one image."
                ) from None
        with image:
            check_frames(files, image.height, image.width)
            # A camera's second picture is a preview.
            pages = 1 if self.format == "JPEG" else getattr(image, "n_frames", 1)
            frames = []
            for page in range(pages):
                image.seek(page)
                check_frames(files * pages, image.height, image.width)
                frames.append(_frame(image))
            return frames

    def patch(self, content: bytes, frames: list[Frame]) -> tuple[bytes, list[str]]:
        return self.encode(frames), []

    def encode(self, frames: list[Frame], **more: Any) -> bytes:
        if self.format == "JPEG":
            raise ValueError("JPEG is lossy")
        options = {name: value for name, value in frames[0].info.items() if name in WRITTEN} | more
        if "exif" in options and frames[0].orientation != 1:  # the pixels are written upright
            (exif := Image.Exif()).load(options["exif"])
            exif[ORIENTATION] = 1
            options["exif"] = exif
        if "duration" in frames[0].info:
            durations = [frame.info.get("duration", 0) for frame in frames]
            options["duration"] = durations if frames[1:] else durations[0]
        first, *others = map(_image, frames)
        options |= {"save_all": True, "append_images": others} if others else {}
        first.save(file := io.BytesIO(), self.format, optimize=False, **options)
        return file.getvalue()


def _frame(image: Image.Image) -> Frame:
    image.load()
    info = {name: value for name, value in image.info.items() if not str(name).startswith(ENCODING)}
    orientation = image.getexif().get(ORIENTATION, 1)
    if image.mode in ("CMYK", "YCbCr", "LAB"):
        info[f"{image.mode} colours"] = info.pop("icc_profile", None)
        image = image.convert("RGB")
    pixels = np.asarray(image)
    pixels = pixels != 0 if image.mode == "1" else pixels.astype(pixels.dtype.newbyteorder("="))
    palette = np.array(image.getpalette(), np.uint8).reshape(-1, 3) if image.mode in ("P", "PA") else None
    return Frame.of(pixels, palette=palette, orientation=orientation, info=info)


def _image(frame: Frame) -> Image.Image:
    pixels = frame.upright()
    pixels = pixels != frame.white_is_zero if pixels.dtype == bool else pixels
    image = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
    if frame.palette is not None:
        image.putpalette(frame.palette.tobytes())
    return image
