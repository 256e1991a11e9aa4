"""Runs one of OpenCV's trackers for `benchmarks.follow`, in an environment that has the contrib wheel.

Arguments: CSRT or KCF, a .npy of BGR frames, and the first box as a JSON list of corners. Prints JSON.
"""

import json
import sys
import time

import cv2
import numpy as np

if __name__ == "__main__":
    cv2.setNumThreads(1)
    tracker, frames = getattr(cv2, f"Tracker{sys.argv[1]}").create(), np.load(sys.argv[2])
    left, top, right, bottom = json.loads(sys.argv[3])
    boxes = [(round(left), round(top), round(right - left), round(bottom - top))]
    began = time.process_time()
    tracker.init(frames[0], boxes[0])
    for frame in frames[1:]:
        found, box = tracker.update(frame)
        boxes.append(box if found else boxes[-1])
    spent_s = time.process_time() - began
    print(json.dumps({"cpu_s": spent_s, "boxes": [(x, y, x + w, y + h) for x, y, w, h in boxes]}))
