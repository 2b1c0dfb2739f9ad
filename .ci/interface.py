"""Writes docs/interface.md from the headers' comments, which Doxygen has read. With --check, it only compares."""

from __future__ import annotations

import re
import subprocess
import sys
import textwrap
from pathlib import Path
from xml.etree.ElementTree import Element, parse

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs/interface.md"
SECTIONS = {
    "Data": "Dataset Features MatrixView Categories",
    "Models": "Forest Tree TreeNode Predictor PredictorOptions PredictOptions RoundRange Output Predicts",
    "Trainers": "Trainer HistTrainer Parts Parameters FitOptions Validation Progress Score FoldOptions CrossValidation "
    "Trains",
    "Boosters": "make_booster Settings Booster BoosterPredictor",
    "Binned rows": "Sketch Cuts BinnedMatrix Paging PagingReport PageSource Page PageView LayoutView FeatureBins",
    "Growing trees": "Grower TreeOptions apply_tree find_leaves Stages StageSetup StagesOfGrower GrowsTrees",
    "The histogram stage": "BuildsHistograms Channels Sums Quantised Totals Scales NodeRows Segment",
    "The split stage": "EvaluatesSplits Node Split SplitRule SplitKind SplitSearch BestSplitTracker better "
    "SplitLimits FeatureLists TreeInfo",
    "The partition stage": "PartitionsRows Route NextLevel Positions",
    "The order and leaf stages": "OrdersGrowth WaitingSplit EstimatesLeaves TreeRows",
    "Losses and metrics": "PointwiseLoss GradientPair Objective Round Targets Metric Evaluation HostMetric HostRows",
    "Other policies": "Statistic Criterion Candidate NodeInfo Regularisation GainCeiling Binning TrainingRows Schema "
    "Dropout Reweighting",
    "Arithmetic": "Real RandomKey",
    "Devices": "DeviceContext Buffer Allocator Executor Device Backend",
    "Groups of threads": "HasThreadGroups SingleThread Scanned GroupShape GroupLimits scan_on_groups sort_on_groups",
    "Ranks": "Team Collective CollectiveTraits KeyValueStore",
    "Checks": "check_histograms check_splits SplitPromise check_partition check_stages check_trainer check_predictor",
}
PREFACE = """# Interface

The main types and every concept, with their signatures and contracts. `make reference` writes this page from the
comments in the headers, so change those and not the page. It also writes the whole interface as HTML.

All names are in the namespace `hedgerow`. `Index` is a signed integer of 64 bits. A *collective* call must be made by
every rank, and a call that *blocks* waits for the device. The [glossary](glossary.md) has the other terms.
The signatures of the library's own types leave out `HEDGEROW_HOST_DEVICE`. A functor may call the members of any type
that is said to be for a functor, and of the small structs that those give.
"""


def text_of(element: Element | None) -> str:
    return "" if element is None else "".join(element.itertext()).strip()


def markdown(element: Element) -> str:
    inner = (element.text or "") + "".join(markdown(child) + (child.tail or "") for child in element)
    forms = {
        "computeroutput": f"`{inner}`",
        "emphasis": f"*{inner}*",
        "para": f"{inner.strip()}\n\n",
        "itemizedlist": f"\n\n{inner.strip()}\n\n",
        "listitem": f"- {inner.strip()}\n",
        "verbatim": f"\n\n```cpp\n{inner.rstrip()}\n```\n\n",
    }
    return forms.get(element.tag, inner)


def description(entity: Element) -> str:
    paragraphs = [*entity.iterfind("briefdescription/para"), *entity.iterfind("detaileddescription/para")]
    return "".join(map(markdown, paragraphs)).strip()


def template_head(entity: Element) -> str:
    def spelt(parameter: Element) -> str:
        default = text_of(parameter.find("defval"))
        name = f"{text_of(parameter.find('type'))} {text_of(parameter.find('declname'))}".strip()
        return f"{name} = {default}" if default else name

    parameters = [spelt(parameter) for parameter in entity.iterfind("templateparamlist/param")]
    return f"template <{', '.join(parameters)}>\n" if parameters else ""


def declaration(member: Element) -> str:
    kind, name, rest = (text_of(member.find(tag)) for tag in ("type", "name", "argsstring"))
    if member.get("kind") == "typedef":
        return f"{template_head(member)}using {name} = {kind};"
    words = [word for word in ("explicit", "static", "constexpr") if member.get(word) == "yes" and word != kind]
    words += ["friend"] if member.get("kind") == "friend" else []
    value = text_of(member.find("initializer")).replace("detail::", "")
    rest = rest.removesuffix("=0").replace("&=", "& =")
    return f"{template_head(member)}{' '.join([*words, kind, name])}{rest} {'' if value == '= {}' else value};"


def commented(member: Element, code: str) -> str:
    """A short remark goes beside a line, and a long one above it."""
    remark = " ".join(description(member).split())
    if not remark:
        return code
    if "\n" not in code and len(code) + len(remark) < 110:
        return f"{code}  // {remark}"
    return "\n".join([*(f"// {line}" for line in textwrap.wrap(remark, 112, break_on_hyphens=False)), code])


def synopsis(name: str, entity: Element) -> str:
    kind = entity.get("kind")
    if kind == "enum":
        values = [commented(value, f"{value.findtext('name')},") for value in entity.iterfind("enumvalue")]
        return "\n".join([f"enum class {name} {{", *values, "};"])
    if kind not in ("class", "struct"):
        return declaration(entity)
    members = [member for member in entity.iterfind("sectiondef/memberdef") if member.get("prot") == "public"]
    members.sort(key=lambda member: int(member.findall("location")[0].attrib["line"]))
    shown = [member for member in members if not re.search("=(default|delete)$", member.findtext("argsstring", ""))]
    lines = [commented(member, declaration(member)) for member in shown]
    bases = "".join(f" : public {text_of(base).split('::')[-1]}" for base in entity.iterfind("basecompoundref"))
    opening = [f"{template_head(entity)}{kind} {name}{bases} {{", *(["public:"] if kind == "class" else [])]
    return "\n".join([*opening, *lines, "};"])


def formatted(code: str) -> str:
    style = "--style={BasedOnStyle: InheritParentConfig, DerivePointerAlignment: false}"
    command = ["clang-format-19", style, "--assume-filename=page.hpp"]
    return subprocess.check_output(command, input=code, text=True, cwd=ROOT).strip()


def entry(name: str, entity: Element) -> str:
    location = entity.findall("location")[0].attrib
    header = location.get("declfile", location["file"])
    about = re.sub(r"docs/([\w-]+\.md)", r"[\1](\1)", description(entity))
    source = f"[`<{header}>`](../include/{header})"
    if entity.get("kind") == "concept":  # whose comment has the signatures
        head = template_head(entity).strip()
        return f"### {name}\n\nA concept, `{head}`, in {source}.\n\n{about}"
    return f"### {name}\n\nIn {source}. {about}\n\n```cpp\n{formatted(synopsis(name, entity))}\n```"


def entities() -> dict[str, Element]:
    found: dict[str, Element] = {}
    for file in sorted((ROOT / "build/reference/xml").glob("*hedgerow*.xml")):
        compound = parse(file).findall("compounddef")[0]
        if compound.get("kind") == "namespace":
            for member in compound.iterfind("sectiondef/memberdef"):
                found.setdefault(member.findtext("name", ""), member)  # a deduction guide has its class's name
        else:
            found[re.sub(r"^hedgerow::(v1::)?", "", compound.findtext("compoundname", ""))] = compound
    return found


def page() -> str:
    found = entities()
    listed = " ".join(SECTIONS.values()).split()
    if absent := [name for name, entity in found.items() if entity.get("kind") == "concept" and name not in listed]:
        sys.exit(f"Add these concepts to the sections of {__file__}: {', '.join(absent)}")
    index, body = [], []
    for title, names in SECTIONS.items():
        index.append(f"- **{title}:** " + ", ".join(f"[{name}](#{name.lower()})" for name in names.split()))
        body += [f"## {title}", *(entry(name, found[name]) for name in names.split())]
    text = "\n\n".join([PREFACE, "\n".join(index), *body])
    return re.sub(r"\n{3,}", "\n\n", re.sub(r" +\n", "\n", text)) + "\n"


def main() -> None:
    if "--check" not in sys.argv:
        PAGE.write_text(page())
    elif PAGE.read_text() != page():
        sys.exit("docs/interface.md is older than the headers: run `make reference`")


if __name__ == "__main__":
    main()
