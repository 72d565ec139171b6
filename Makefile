PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint gpu gpu-auto gpu-apldiff gpu-line-guided gpu-detector browser constraints

# make run PORT=8080
run: .venv/.installed
	@exec $(BIN)/python manage.py up $(if $(PORT),--port $(PORT))

# make test ARGS="-k planner"
test: .venv/.installed-dev browser
	$(BIN)/python -m pytest $(ARGS)

lint: .venv/.installed-dev node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	npm run --silent check

# On a GPU host, with its own Python and a pack in runs/pack: see docs/training.md. Run it again to resume.
RUN ?= runs/gpu
TRAIN = $(PYTHON) -m inpaint_app.engine.training $(@:gpu-%=%) runs/pack -o $(RUN)/$(@:gpu-%=%) --threads 1 --minutes 8 \
	--start-from inpaint_app/engine/weights/$(@:gpu-%=%).safetensors
gpu:
	$(PYTHON) -m benchmarks.devices
	@# Side by side: each is too small to fill a GPU.
	$(MAKE) -j4 gpu-auto gpu-apldiff gpu-line-guided gpu-detector
gpu-auto:
	$(TRAIN) --vgg runs/pack/vgg.safetensors --batch 32 --crop 192 --perceptual-from 0 --perceptual-batch 32 \
		--loaders 3 --steps 12000 $(ARGS)
gpu-apldiff:
	$(TRAIN) --batch 32 --crop 160 --loaders 3 --steps 12000 --seed 3 $(ARGS)
gpu-line-guided:
	$(TRAIN) --batch 16 --crop 160 --loaders 4 --steps 12000 --seed 3 $(ARGS)
gpu-detector:
	$(TRAIN) $(addprefix --walls ,$(wildcard runs/pack/walls)) --batch 24 --loaders 3 --steps 12000 --seed 2 $(ARGS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Muralsite needs Python 3.11 or newer: make PYTHON=python3.11 ...")'
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -c constraints.txt -e .
	@touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -c constraints.txt -e '.[dev]'
	$(BIN)/python -m pip install --quiet -c constraints.txt --no-deps iiif-prezi3
	@touch .venv/.installed $@

# The system's Chromium if there is one, Debian's if we may install it, else Playwright's own.
browser: .venv/.installed-dev
	@{ command -v chromium || command -v google-chrome; } >/dev/null \
	|| { [ "$$(id -u)" = 0 ] && grep -qx ID=debian /etc/os-release && apt-get update -qq && apt-get install -y -qq --no-install-recommends chromium; } \
	|| $(BIN)/playwright install chromium

node_modules/.package-lock.json: package-lock.json
	npm ci --no-audit --no-fund

# Pin whatever .venv now holds. Without local versions, torch's pin fits both its CPU and its CUDA builds.
constraints:
	$(BIN)/python -m pip freeze --exclude-editable | sed 's/+.*//' > constraints.txt
