"""How often the analysis is right, over simulated studies of 30 raters and 20 murals whose truth is known.

python -m benchmarks.ratings_calibration [STUDIES]
"""

import sys

from inpaint_app.review.stats.simulation import World, calibrate

WORLDS = {
    "everyone rates everything": World(),
    "each rates about half": World(seen=0.5),
    "no method suits a mural or a taste": World(mural_by_method=0, rater_by_method=0),
}

if __name__ == "__main__":
    studies = int(sys.argv[1]) if sys.argv[1:] else 1000
    for name, world in WORLDS.items():
        print(f"{studies} simulated studies: {name}")
        for figure, share in calibrate(world, studies).items():
            print(f"  {figure:36}{share:7.1%}")
