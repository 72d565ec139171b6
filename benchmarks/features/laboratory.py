"""Work on every pixel: finding damage, simulating it, scoring, data sets and experiments."""


def detect(case):
    wall, bench = case.wall("searched"), case.bench
    mural = wall.mural
    with wall.timed("Suggest damage", "API"):
        bench.idle(bench.api.make(f"murals/{mural}/suggestions/")["job"])
        bench.fetch(f"murals/{mural}/suggestions/tiles/")
    with wall.timed("`detect`", "Command"):
        bench.command("detect", wall.photograph, "-o", wall.folder / "found.png")


def simulate(case):
    wall, bench = case.wall("simulated"), case.bench
    mural, out = wall.mural, wall.folder / "simulated"
    with wall.timed("Make a damaged copy", "API"):
        bench.api.make("damaged-copies/", mural=mural, damage="peeling")
    bench.drop_jobs()
    with wall.timed("`simulate`", "Command"):
        bench.command("simulate", wall.photograph, "--damage", "peeling", "-o", out)
    given = ["--reference", wall.photograph, "--mask", out / "mask.png"]
    with wall.timed("`score`: PSNR, SSIM, BRISQUE", "Command"):
        bench.command("score", out / "damaged.png", *given, "--metric=psnr", "--metric=ssim", "--metric=brisque")


def dataset(case):
    wall, bench = case.wall("simulated"), case.bench
    assert wall.mural
    with wall.timed("Build a data set", "API"):
        bench.api.make("datasets/", collection=wall.collection)
        bench.idle()
    with wall.timed("`build_dataset`", "Command"):
        bench.command("build_dataset", wall.photograph.parent, "-o", wall.folder / "dataset")


def experiment(case):
    wall, bench, crops = case.wall("searched"), case.bench, case.size.crops
    assert wall.mural
    design = {"methods": ["telea"], "setups": ["simulated"], "metrics": ["psnr"], "crops": crops, "crop": 256}
    with wall.timed("Run an experiment", "API", given=f"{crops} crops"):
        bench.api.make("experiments/", collection=wall.collection, **design)
        bench.idle()
    options = ["--method=telea", "--setup=simulated", "--metric=psnr", f"--crops={crops}", "--crop=256"]
    with wall.timed("`evaluate`", "Command", given=f"{crops} crops"):
        bench.command("evaluate", "--clean", wall.photograph.parent, *options, "-o", wall.folder / "experiment")


FEATURES = [detect, simulate, dataset, experiment]
