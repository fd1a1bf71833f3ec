"""Writing small benchmark layouts, and comparing what is read from them."""


def write(path, *lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def write_images(folder, frames, name="{}.jpg"):
    for frame in frames:
        write(folder / name.format(frame))


def listed(rows):
    columns = {"time_s": rows.time_s, "track_id": rows.track_id, **rows.columns}
    return {name: values.tolist() for name, values in columns.items()}
