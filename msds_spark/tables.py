"""Every table's schema, declared once."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import pyarrow as pa

from msds_spark.arrays import batch_of

TEXT, INT, LONG, FLAG = pa.string(), pa.int32(), pa.int64(), pa.bool_()
TEXTS, COUNTS = pa.list_(TEXT), pa.map_(TEXT, LONG)
QUALIFIER = pa.struct([("qualifier_id", TEXT), ("name", TEXT), ("major", FLAG)])
HEADING = pa.struct([("descriptor_id", TEXT), ("name", TEXT), ("major", FLAG), ("qualifiers", pa.list_(QUALIFIER))])
MENTION = pa.struct([("start", INT), ("end", INT), ("concept_id", TEXT), ("preferred", FLAG)])
GIVEN_MENTION = pa.struct(
    {"text": TEXT, "kind": TEXT, "concept_ids": TEXTS, "name": TEXT, "before": TEXT, "after": TEXT}
)
USER_VOCABULARY, GENE_VOCABULARY = "user", "ncbi_gene"
NLM_FILE = r"(?i)^(?:pubmed|medline)(\d\d)n(\d{4})"
"""The name of one of NLM's files has its year and its number."""
ALIGNED = "aligned:"
"""The recipe of examples that were aligned from a labelled set starts with this."""
STATED = 0.5
"""From this score up, a model says that a sentence states its relation."""
RELATIONS = ("treats", "prevents", "causes", "diagnoses")
ASSERTIONS = ASSERTED, NEGATED, CONTRAINDICATED, UNCERTAIN = "asserted", "negated", "contraindicated", "uncertain"
STUDIES = (
    *("meta-analysis", "randomized trial", "trial", "observational"),
    *("case report", "review", "laboratory", "other"),
)


@dataclass(frozen=True)
class Table:
    name: str
    about: str
    columns: dict[str, tuple[pa.DataType, str]] = field(compare=False)
    partitions: tuple[str, ...] = ()

    @property
    def schema(self) -> pa.Schema:
        return pa.schema(
            [pa.field(name, kind, metadata={"comment": about}) for name, (kind, about) in self.columns.items()]
        )

    @property
    def clinical(self) -> Table:
        """Return the table that has the same columns, for clinical text."""
        return replace(self, name=f"clinical/{self.name}")

    @property
    def is_clinical(self) -> bool:
        return self.name.startswith("clinical/")

    def subset(self, *names: str) -> pa.Schema:
        """Return the schema of these columns."""
        return pa.schema({name: self.columns[name][0] for name in names})

    def arrow(self, rows: Sequence[tuple]) -> pa.Table:
        return pa.table(batch_of(rows, self.schema))


class Reject(NamedTuple):
    """A record that could not be used, as a row of `rejects`."""

    file: str
    position: int
    reason: str
    doc_id: str | None = None
    source: str | None = None
    text_digest: int | None = None


_REVISION = {
    "doc_id": (TEXT, "The PMID"),
    "version": (INT, "The PMID's version"),
    "revised": (TEXT, "When NLM last revised the record, as YYYYMMDD"),
}
_ORIGIN = {
    "file": (TEXT, "The name of the file that it came from"),
    "position": (LONG, "Its record number there, from 1; in a table of text, its line number"),
}
_SENTENCE = {
    "doc_id": (TEXT, "The document's id"),
    "source": (TEXT, "`medline` or `notes`"),
    "sentence_index": (INT, "From 0, the title first"),
}

PAIR_COLUMNS = {
    **_SENTENCE,
    "sentence": (TEXT, "The sentence's text"),
    **{
        f"{role}_{name}": column
        for role in ("subject", "object")
        for name, column in {
            "id": (TEXT, "A concept id; for an entity that was aligned by its text, that text in lower case"),
            "start": (INT, "Where its mention starts in `sentence`"),
            "end": (INT, "Where it ends"),
            "type": (
                TEXT,
                "Its type in a labelled set, or else a semantic type of its concept that best suits this role",
            ),
        }.items()
    },
}

ARTICLES = Table(
    "articles",
    "One row per PMID, in its latest revision.",
    {
        **_REVISION,
        "title": (TEXT, "Without markup; in brackets if NLM translated it"),
        "abstract": (
            TEXT,
            "Without markup, as `LABEL: text LABEL: text` if it has sections; null if there is none",
        ),
        "year": (INT, "Of publication"),
        "journal": (TEXT, "Its full title"),
        "languages": (TEXTS, "Of the article, such as `eng`"),
        "publication_types": (TEXTS, "Such as `Review`"),
        "headings": (pa.list_(HEADING), "MeSH headings. The ids are null where the file gives only names"),
        "is_retracted": (FLAG, "The article was retracted or withdrawn, or is a retraction notice"),
        **_ORIGIN,
        "digest": (LONG, "A hash of the record"),
        "text_digest": (LONG, "A hash of the title and abstract"),
    },
)

TOMBSTONES = Table(
    "tombstones",
    "One row per PMID whose latest record is not in `articles`. It keeps older revisions out.",
    {
        **_REVISION,
        "reason": (TEXT, "`deleted`, or `not_needed` for a record that `--only-needed` left out"),
        **_ORIGIN,
        "digest": (LONG, "A hash of the record"),
    },
)

FILES = Table(
    "files",
    "One row per PubMed file that was loaded whole, or per rule by which `--only-needed` chose its articles.",
    {
        "file": (TEXT, "Its name"),
        "only_for": (TEXT, "An entry of a recipe's `reads`, as JSON; null if every record was kept"),
    },
)

CONCEPTS = Table(
    "concepts",
    "One row per concept.",
    {
        "concept_id": (TEXT, "A MeSH id, a CUI, an NCBI Gene id, or one of the user's own"),
        "name": (TEXT, "Its preferred name"),
        "descriptor_id": (TEXT, "The MeSH descriptor that it belongs to; null for a supplementary concept"),
        "semantic_types": (TEXTS, "Such as `T047`"),
        "types_file": (TEXT, "The file that gave the types; null where they are derived from the MeSH tree"),
        "tree_numbers": (TEXTS, "Its places in the MeSH tree"),
        "actions": (TEXTS, "The names of its pharmacological actions"),
        "mapped_to": (
            TEXTS,
            "For a supplementary concept, the names of the descriptors that it is indexed under",
        ),
        "file": _ORIGIN["file"],
        "vocabulary": (TEXT, "`mesh` or `umls`, which replaces it once loaded; `user` and `ncbi_gene` add to either"),
        "is_generic": (FLAG, "It is too general to be half of a useful fact, and so is in no `evidence` or `facts`"),
        "is_drug": (FLAG, "It is a medicine, or a class of medicines"),
    },
    partitions=("vocabulary",),
)

UNMARKED = (None, None)
"""A new concept ends with these. They are filled in as it is stored."""

ANCESTORS = Table(
    "ancestors",
    "One row per concept and concept above it, at any distance: by the MeSH tree, mapped headings and drugs' actions.",
    {
        "concept_id": (TEXT, "A concept of the vocabulary in use"),
        "ancestor_id": (TEXT, "A broader concept, or a class that it belongs to; never the concept itself"),
    },
)

TERMS = Table(
    "terms",
    "One row per name of a concept.",
    {
        "concept_id": (TEXT, "As in `concepts`"),
        "term": (TEXT, "As the vocabulary writes it"),
        "preferred": (FLAG, "Whether this is the concept's preferred name"),
        "in_mesh": (FLAG, "Whether MeSH has this name"),
        "vocabulary": (TEXT, "As in `concepts`"),
    },
    partitions=("vocabulary",),
)

USER_TERMS = Table(
    "user_terms",
    "One row per row of the user's own files of terms. `concepts` and `terms` include them.",
    {
        "concept_id": (TEXT, "As the file gives it"),
        "term": (TEXT, "A name for the concept; null in a row that gives none"),
        "semantic_types": (TEXTS, "Types that the concept has beside any from its vocabulary"),
        **_ORIGIN,
        "is_generic": (FLAG, "What `concepts` should say of it; null leaves that to the rule"),
    },
)

MENTIONS = Table(
    "mentions",
    "One row per article that PubTator has annotated.",
    {
        "doc_id": (TEXT, "The PMID"),
        "mentions": (
            pa.list_(GIVEN_MENTION),
            "Its `disease`, `chemical` and `gene` mentions, each with some of the text before and after it",
        ),
        **_ORIGIN,
        "digest": (LONG, "A hash of the mentions"),
    },
)

ALIASES = Table(
    "aliases",
    "One row per other id of a UMLS concept.",
    {"alias_id": (TEXT, "A MeSH id, or a retired CUI"), "concept_id": (TEXT, "A current CUI that it stands for")},
)

PREDICATIONS = Table(
    "predications",
    "One row per predication in SemMedDB.",
    {
        "predication_id": (LONG, "SemMedDB's own"),
        "sentence_id": (LONG, "SemMedDB's own"),
        "doc_id": (TEXT, "The PMID"),
        "predicate": (TEXT, "Such as `TREATS` or `NEG_TREATS`"),
        **{
            f"{role}_{name}": column
            for role in ("subject", "object")
            for name, column in {
                "ids": (TEXTS, "A CUI, NCBI Gene ids, or both"),
                "name": (TEXT, "Their names, joined by bars"),
                "type": (TEXT, "A semantic type's abbreviation, such as `phsu`"),
                "novelty": (FLAG, "False for a concept that SemMedDB counts as too general"),
            }.items()
        },
        "file": _ORIGIN["file"],
    },
)

NOTES = Table(
    "notes",
    "One row per clinical note.",
    {
        "doc_id": (TEXT, "MIMIC's `ROW_ID` or `note_id`, or a text file's path from the folder that was loaded"),
        "text": (TEXT, "The note"),
        "patient_id": (TEXT, "MIMIC's `SUBJECT_ID`"),
        "category": (TEXT, "MIMIC's `CATEGORY` or `note_type`"),
        **_ORIGIN,
        "text_digest": (LONG, "A hash of the text"),
    },
).clinical

LABELED = Table(
    "labeled",
    "One row per pair of mentions that people have labelled.",
    {
        "doc_id": (TEXT, "The set's own id for the document or sentence"),
        **{
            name: column
            for name, column in PAIR_COLUMNS.items()
            if name == "sentence" or name.endswith(("start", "end", "type"))
        },
        "relation": (TEXT, "`NA` for an unrelated pair, except in a set that is about one relation"),
        "label": (INT, "1 if the sentence states the relation, 0 if not"),
        "distant_label": (INT, "CrowdTruth's `baseline`, the label that traditional distant supervision gave"),
        "split": (TEXT, "`train`, `dev` or `test`"),
        "name": (TEXT, "The set's name"),
        "graded_label": (pa.float32(), "CrowdTruth's `sentence_relation_score`, from 0 to 1: how far its crowd agreed"),
    },
    partitions=("name",),
)

LABELED_DOCUMENTS = Table(
    "labeled_documents",
    "One row per abstract whose relations people have labelled.",
    {
        "doc_id": (TEXT, "The PMID"),
        "title": (TEXT, "Its title"),
        "abstract": (TEXT, "Its abstract"),
        "relations": (
            pa.list_(pa.struct({"subject_id": TEXT, "relation": TEXT, "object_id": TEXT})),
            "All its relations between a chemical and a disease",
        ),
        "covers": (TEXTS, "The relations that its labellers looked for"),
        **{name: LABELED.columns[name] for name in ("split", "name")},
    },
    partitions=("name",),
)

LABELED_MENTIONS = Table(
    "labeled_mentions",
    "One row per abstract whose mentions people have labelled.",
    {
        **{name: LABELED_DOCUMENTS.columns[name] for name in ("doc_id", "title", "abstract")},
        "mentions": MENTIONS.columns["mentions"],
        "kinds": (TEXTS, "The kinds of mention that its labellers looked for"),
        **{name: LABELED.columns[name] for name in ("split", "name")},
    },
    partitions=("name",),
)

SEMNET = Table(
    "semnet",
    "One row per pair of semantic types that a relation can hold between.",
    {
        "subject_type": (TEXT, "Such as `T121`"),
        "relation": (TEXT, "Such as `treats`"),
        "object_type": (TEXT, "Such as `T047`"),
        "subject_name": (TEXT, "Such as `Pharmacologic Substance`"),
        "object_name": (TEXT, "Such as `Disease or Syndrome`"),
        "subject_abbreviation": (TEXT, "Such as `phsu`"),
        "object_abbreviation": (TEXT, "Such as `dsyn`"),
    },
)

KNOWN_PAIRS = Table(
    "known_pairs",
    "One row per pair that a file says is related.",
    {
        "subject_id": (TEXT, "A concept id"),
        "relation": (TEXT, "Such as `treats`"),
        "object_id": (TEXT, "A concept id"),
        "file": _ORIGIN["file"],
    },
)

SENTENCES = Table(
    "sentences",
    "One row per sentence of an annotated document.",
    {
        **_SENTENCE,
        "text": (TEXT, "The sentence"),
        "mentions": (
            pa.list_(MENTION),
            "One for each candidate concept of a span; one of those is `preferred`",
        ),
        "annotator": (TEXT, "Its name, version and a hash of its vocabulary and settings, joined by `/`"),
        "text_digest": (LONG, "A hash of the document's text"),
        "sentence_count": (INT, "How many sentences the document has"),
        "mentions_digest": (LONG, "The `digest` of the row in `mentions` that was used, if any"),
    },
)

EXAMPLES = Table(
    "examples",
    "One row per labelled pair of mentions.",
    {
        "example_id": (
            TEXT,
            "A hash of the sentence, its place, the two mentions, the recipe and the relation",
        ),
        **PAIR_COLUMNS,
        "label": (INT, "1 if the sentence is taken to state the relation, 0 if not"),
        "rule": (TEXT, "Why it has this label"),
        "recipe": (TEXT, "Such as `paper`"),
        "relation": (TEXT, "Such as `treats`"),
        "group_id": (TEXT, "Shared by the drugs of one combination therapy; otherwise null"),
    },
    partitions=("recipe", "relation"),
)

PREDICTIONS = Table(
    "predictions",
    "One row per pair of mentions that a model has scored.",
    {
        **PAIR_COLUMNS,
        "relation": (TEXT, "The model's relation; if it has several, the likeliest"),
        "score": (pa.float32(), "From 0 to 1; at 0.5 or more, the model says that the sentence states the relation"),
        "model": (TEXT, "The name of the model's folder"),
        "assertion": (
            TEXT,
            "`asserted`, `negated`, `contraindicated`, or `uncertain` for an aim, a method or a hypothesis",
        ),
    },
    partitions=("model",),
)

_FACT = {
    "subject_id": (TEXT, "A concept id"),
    "subject_name": (TEXT, "Its preferred name"),
    "relation": (TEXT, "Such as `treats`"),
    "object_id": (TEXT, "A concept id"),
    "object_name": (TEXT, "Its preferred name"),
}
_VERDICT = {
    "verdict": (TEXT, "What the document says of it: `asserted`, `negated`, `contraindicated` or `uncertain`"),
    "score": (pa.float32(), "From 0.5 to 1: that the document is about this relation between these two"),
    "sentences": (INT, "How many of its sentences state it; 0 if the two never share one"),
    "sentence_index": (INT, "The place of the sentence that shows it best"),
    "sentence": (TEXT, "That sentence"),
    **{
        f"{role}_{edge}": (INT, f"Where the {role} {edge}s in `sentence`; null if it is not in it")
        for role in ("subject", "object")
        for edge in ("start", "end")
    },
}
_SIDE_EFFECT = {"is_side_effect": (FLAG, "The relation is `causes`, and the subject is a drug")}

VERDICTS = Table(
    "verdicts",
    "One row per document and relation between two concepts that a model finds in it. `evidence` is made from it.",
    {
        **{name: _SENTENCE[name] for name in ("doc_id", "source")},
        **{name: _FACT[name] for name in ("subject_id", "relation", "object_id")},
        **_VERDICT,
        "model": PREDICTIONS.columns["model"],
    },
    partitions=("model",),
)

EVIDENCE = Table(
    "evidence",
    "One row per document and fact that it asserts, denies or doubts. Generic concepts are left out.",
    {
        "doc_id": (TEXT, "The PMID, or the note's id"),
        **_FACT,
        **_VERDICT,
        **{name: ARTICLES.columns[name] for name in ("year", "journal")},
        "study": (TEXT, f"The kind of study: {', '.join(f'`{kind}`' for kind in STUDIES)}"),
        "is_human": (FLAG, "Whether it is of people, and not only of animals or cells; null if that is unknown"),
        **_SIDE_EFFECT,
        "weight": (pa.float64(), "What it adds to its fact's `evidence_score`: below 0 if against, 0 if uncertain"),
        "model": PREDICTIONS.columns["model"],
    },
    partitions=("model",),
)

FACTS = Table(
    "facts",
    "One row per relation between two concepts that at least one document asserts: `evidence`, grouped.",
    {
        **_FACT,
        "sentences": (LONG, "How many sentences state it, in the documents that assert it"),
        "documents": (LONG, "How many documents assert it"),
        "doc_ids": (TEXTS, "Their PMIDs, or the notes' ids"),
        "best_score": (pa.float32(), "The highest of their scores"),
        "is_novel": (
            FLAG,
            "Neither `known_pairs` nor SemMedDB has it, allowing for the hierarchy; null if they could not have had it",
        ),
        "model": PREDICTIONS.columns["model"],
        "negated": (LONG, "How many documents deny it"),
        "contraindicated": (LONG, "How many say that the subject must not be given for the object"),
        "uncertain": (LONG, "How many have it only as an aim, a method or a hypothesis"),
        "first_year": (INT, "The year of the first document that asserts it"),
        "last_year": (INT, "The year of the latest"),
        "randomized_trials": (LONG, "How many of the documents that assert it are randomised trials"),
        "human_studies": (LONG, "How many of them are of people"),
        "evidence_score": (
            pa.float64(),
            "The sum of its documents' `weight` in `evidence`. Rank by this, highest first",
        ),
        **_SIDE_EFFECT,
        "is_conflicting": (FLAG, "The subject is asserted both to treat or prevent the object, and to cause it"),
    },
    partitions=("model",),
)

LEDGER = Table(
    "ledger",
    "What each document's examples, predictions and verdicts were made from. It is for this program's own use.",
    {
        "doc_id": (TEXT, "The document's id"),
        "digest": (LONG, "Its `digest` or its `text_digest`"),
        "counts": (pa.list_(INT), "Its part in the counts of the stage's summary"),
        "slice": (TEXT, "A table and its partition, such as `examples/default/treats`"),
        "settings": (LONG, "A hash of the annotator, the knowledge tables, and the recipe or model"),
        "checksum": (LONG, "A hash of its rows in the slice"),
    },
    partitions=("slice",),
)

STAGED = Table(
    "staged_predictions",
    "The work of an unfinished `msds predict`, which the next run resumes. It is for this program's own use.",
    {
        **PREDICTIONS.columns,
        **{name: VERDICTS.columns[name] for name in ("verdict", "sentences")},
        **{name: LEDGER.columns[name] for name in ("counts", "digest", "settings")},
    },
    partitions=("model",),
)

REJECTS = Table(
    "rejects",
    "One row per record that could not be used.",
    {
        **_ORIGIN,
        "reason": (TEXT, "What is wrong with it"),
        "doc_id": (TEXT, "The id of a document that an annotator failed on"),
        "source": (TEXT, "Whether that document is from `medline` or `notes`"),
        "text_digest": (LONG, "A hash of its text"),
    },
)

RUNS = Table(
    "runs",
    "One row per run of a stage.",
    {
        "started": (pa.timestamp("us", "UTC"), "When it began"),
        "stage": (TEXT, "Such as `load medline` or `extract paper treats`"),
        "seconds": (pa.float64(), "How long it took"),
        "error": (TEXT, "Why it failed; null if it did not"),
        "config": (TEXT, "The resolved settings, as JSON, less `spark.conf`, which can hold credentials"),
        "inputs": (COUNTS, "The version of each table that it read"),
        "outputs": (COUNTS, "The version of each table that it wrote"),
        "counts": (COUNTS, "Records by outcome"),
    },
)

KNOWLEDGE = (CONCEPTS, TERMS, ALIASES, SEMNET, KNOWN_PAIRS, PREDICATIONS)
_FOR_EACH_CORPUS = (
    LABELED,
    LABELED_DOCUMENTS,
    SENTENCES,
    EXAMPLES,
    PREDICTIONS,
    VERDICTS,
    EVIDENCE,
    FACTS,
    LEDGER,
    STAGED,
)
TABLES = (
    *(ARTICLES, TOMBSTONES, FILES, MENTIONS, LABELED_MENTIONS, NOTES, USER_TERMS, *KNOWLEDGE, ANCESTORS),
    *(*_FOR_EACH_CORPUS, REJECTS, RUNS),
    *(table.clinical for table in _FOR_EACH_CORPUS),
)
