"""Times each classical metric beside other libraries', on one thread.

    python benchmarks/metrics.py PHOTO

It needs sewar, and opencv-contrib-python-headless in place of the plain build, so give it an environment of its own.
"""

import sys
import time
import timeit

import cv2
import numpy as np
from sewar import full_ref
from skimage import feature, metrics

from inpaint_app.engine.metrics.registry import METRICS


def grey(image):
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def skimage_ssim(a, b):
    return metrics.structural_similarity(grey(a), grey(b), gaussian_weights=True, use_sample_covariance=False)


def skimage_glcm(a, b):
    matrices = (feature.graycomatrix(grey(x), [1], np.arange(4) * np.pi / 4, symmetric=True) for x in (a, b))
    return abs(np.subtract(*(feature.graycoprops(matrix, "correlation").mean() for matrix in matrices)))


PEERS = {
    "ssim": {"OpenCV": lambda a, b: cv2.quality.QualitySSIM_compute(grey(a), grey(b)), "scikit-image": skimage_ssim},
    "psnr": {"OpenCV": cv2.PSNR, "scikit-image": metrics.peak_signal_noise_ratio},
    "uqi": {"sewar": lambda a, b: full_ref.uqi(grey(a), grey(b))},
    "gmsd": {"OpenCV": lambda a, b: cv2.quality.QualityGMSD_compute(grey(a), grey(b))},
    "glcm_correlation_diff": {"scikit-image": skimage_glcm},
    # The features alone, since the wheel has no model.
    "brisque": {"OpenCV": lambda a, b: cv2.quality.QualityBRISQUE_computeFeatures(a)},
}


def milliseconds(measure, *images, repeat):
    return 1000 * min(timeit.repeat(lambda: measure(*images), timer=time.process_time, number=1, repeat=repeat))


def main(photo):
    cv2.setNumThreads(1)
    source = cv2.imread(photo, cv2.IMREAD_COLOR_RGB)
    for height, width, repeat in ((256, 256, 20), (512, 512, 10), (3072, 4096, 2)):
        reference = np.pad(source, ((0, height), (0, width), (0, 0)), "symmetric")[:height, :width].copy()
        images = cv2.GaussianBlur(reference, (0, 0), 1), reference
        for name, peers in PEERS.items():
            ours = milliseconds(METRICS[name].load(), *images, repeat=repeat)
            others = (f"{peer} {milliseconds(measure, *images, repeat=repeat):.2f}" for peer, measure in peers.items())
            print(f"{width} × {height}  {name:22} ours {ours:.2f}", *others, "ms", sep="  ")


if __name__ == "__main__":
    main(sys.argv[1])
