"""A textured target that moves over a textured scene, and people who differ in dress."""

import av
import cv2
import numpy as np


def texture(seed, width, height, grain=6):
    coarse = np.random.default_rng(seed).integers(0, 256, (height // grain + 2, width // grain + 2, 3), np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def moving_target(frames=30, speed=(2.0, 0.5), growth=1.0, pillar=None, light=1.0):
    """BGR images and true corners. `pillar` is the left and right of something that stands in front."""
    scene, target = texture(1, 240, 120, grain=14) // 3 + 80, texture(2, 60, 80, grain=12)
    images, boxes = [], []
    for number in range(frames):
        width, height = round(24 * growth**number), round(32 * growth**number)
        left, top = round(45 + speed[0] * number - width / 2), round(52 + speed[1] * number - height / 2)
        image = scene.copy()
        image[top : top + height, left : left + width] = cv2.resize(
            target, (width, height), interpolation=cv2.INTER_AREA
        )
        if pillar:
            image[:, pillar[0] : pillar[1]] = 150
        images.append((image * light**number).astype(np.uint8))
        boxes.append((left, top, left + width, top + height))
    return images, np.array(boxes, float)


def write_target(path, images, boxes):
    """A video, and its true rows beside it."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=30, options={"crf": "12", "threads": "1"})
        stream.height, stream.width = images[0].shape[:2]
        for image in images:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        container.mux(stream.encode())
    rows = [f"{number},1,{x0},{y0},{x1 - x0},{y1 - y0},1\n" for number, (x0, y0, x1, y1) in enumerate(boxes, 1)]
    path.with_suffix(".txt").write_text("".join(rows))


def person_crop(person, shot):
    """Each person has their own top and trousers, and each shot its own place, light and noise."""
    random, crop = np.random.default_rng([person, shot]), np.full((100, 48, 3), 120.0)
    left = 8 + random.integers(-2, 3)
    for part, rows in enumerate((slice(10, 52), slice(52, 96))):
        cloth = texture(10 * person + part, 32, rows.stop - rows.start, grain=4 + person % 5)
        crop[rows, left : left + 32] = 0.4 * cloth + np.random.default_rng([person, part, 1]).uniform(0, 150, 3)
    return (crop * random.uniform(0.85, 1) + random.normal(0, 2, crop.shape)).clip(0, 255).astype(np.uint8)
