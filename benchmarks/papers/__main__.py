"""Run both papers' experiments, and write docs/papers.md with its plots.

python -m benchmarks.papers DATA_DIR
"""

import sys
from pathlib import Path

from benchmarks.papers import dependence, following, recognition
from benchmarks.papers.page import table

DOCS = Path(__file__).parents[2] / "docs"

PAGE = """# The two papers, reproduced

Passerby implements two papers in full. This page tests each of their claims.

- Bąk, Kumar and Brémond, *Brownian descriptor: a rich meta-feature for appearance matching*.
- Acharya and Sahoo, *Visual tracking on Riemannian space using updated standard deviation based model* (2015).

`python -m benchmarks.papers DATA_DIR` writes this page and its plots, in about seven minutes on one core; edit the text
in `benchmarks/papers/`. `DATA_DIR` holds `people/ilids`, `people/ward` and `single`. Times are CPU time on one thread.
A claim that was tested on several videos or settings held only if it held on each. A failure here is a failure of our
reading of the method on this data, which is not all the papers' own.

## Claims of the Brownian paper

{brownian}

## Claims of the std-dev paper

{std_dev}

{sections}

## Where we had to read between the lines

| Paper | What it prints or leaves out | What we do |
| --- | --- | --- |
| Std-dev | Equation 2 takes the magnitude of the position | the magnitude of the gradient |
| Std-dev | Equation 4 has the root inside the sum | outside, as Förstner and Moonen do |
| Std-dev | Section 4.3's sign moves the model away from the detections | towards them, as its text asks |
| Std-dev | Section 4.4 averages 2T terms where there are T | the mean of the last 20 detections |
| Std-dev | Equation 10 adds the time step to the innovation | the measurement noise, in the pipeline's own filter |
| Std-dev | The 17 colour layers | x, y, and the five grey ones of each channel |
| Std-dev | The window's size, the blocks and their threshold | about 32x32; 2x2; three times a block's usual distance |
| Std-dev | What counts as a detection | a centre within the 9x9 pixels around the true one |
| Brownian | How far the scan reaches | one box size to each side |
| Brownian | How MRCG's cells combine without their discriminants | the sum of 1 / distance |
| Both | Singular matrices | 0.001 is added to the diagonal |
"""

if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    (plots := DOCS / "papers").mkdir(exist_ok=True)
    sections = []
    for experiment in (dependence, following, recognition):
        print(experiment.__doc__, file=sys.stderr)
        sections.append(experiment.run(Path(sys.argv[1]), plots))
    brownian, std_dev = (
        table(
            ["Claim", "Our figure", "Verdict"],
            [(c.text, c.figure, c.verdict) for section in sections for c in section.claims if c.paper == paper],
        )
        for paper in ("Brownian", "Std-dev")
    )
    text = "\n\n".join(section.text for section in sections)
    (DOCS / "papers.md").write_text(PAGE.format(brownian=brownian, std_dev=std_dev, sections=text), encoding="utf-8")
    print(brownian, std_dev, sep="\n\n")
