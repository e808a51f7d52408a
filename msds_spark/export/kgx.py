"""A model's facts as a graph, in the TSV form of KGX, with the Biolink Model's predicates and categories."""

from pathlib import Path

import pyarrow as pa

from msds_spark.config import Config
from msds_spark.errors import UserError
from msds_spark.export.selection import CHOSEN, select
from msds_spark.export.writers import write_tsv
from msds_spark.sources.files import replacing
from msds_spark.sources.ids import ID_PATTERNS

PREDICATES = {
    "treats": "biolink:treats",
    "prevents": "biolink:preventative_for_condition",
    "causes": "biolink:causes",
    "diagnoses": "biolink:diagnoses",
}
# A concept gets the first category that one of its semantic types has.
CATEGORIES = {
    "Disease": "T019 T020 T037 T047 T048 T049 T050 T190 T191",
    "PhenotypicFeature": "T033 T184",
    "PathologicalProcess": "T046",
    "Drug": "T200",
    "ChemicalEntity": "T121 T195",
    "Gene": "T028",
    "Protein": "T116 T126 T192",
    "MolecularEntity": "T114 T196",
    "Procedure": "T059 T060 T061 T063",
    "Device": "T074 T075 T203",
    "Food": "T168",
    "OrganismTaxon": "T001 T002 T004 T005 T007 T008 T194 T204",
}
OTHER_CHEMICALS = "T103 T104 T109 T110 T111 T115 T118 T119 T120 T122 T123 T124 T125 T127 T129 T130 T131 T197"
SOURCE = "infores:msds-spark"


def _curie(column: str) -> str:
    """Return SQL that puts an id's namespace before it. The user's own ids keep any prefix that they have."""
    prefixes = {ID_PATTERNS["mesh"]: "MESH:", ID_PATTERNS["umls"]: "UMLS:", "[0-9]+": "NCBIGene:", r"\w[\w.]*:.+": ""}
    cases = (f"WHEN regexp_full_match({column}, '{pattern}') THEN '{prefix}'" for pattern, prefix in prefixes.items())
    return f"CASE {' '.join(cases)} ELSE 'msds:' END || {column}"


STATEMENTS = f"SELECT * FROM {{evidence}} {CHOSEN} WHERE verdict <> 'uncertain'"
NODES = f"""
    WITH statements AS ({STATEMENTS}),
    ends AS (
        SELECT subject_id AS id, subject_name AS name FROM statements
        UNION SELECT object_id, object_name FROM statements
    ),
    types AS (SELECT concept_id AS id, unnest(semantic_types) AS semantic_type FROM {{concepts}})
    SELECT {_curie("ends.id")} AS id, coalesce(min_by(category, place), 'biolink:NamedThing') AS category,
           min(name) AS name, '{SOURCE}' AS provided_by
    FROM ends LEFT JOIN types USING (id) LEFT JOIN {{categories}} USING (semantic_type)
    GROUP BY ends.id ORDER BY 1
"""
# Biolink allows a `treats` edge that no authority has vouched for only as a prediction.
EDGES = f"""
    SELECT 'urn:uuid:' || md5(concat_ws('|', subject_id, relation, object_id, verdict))::UUID AS id,
           {_curie("subject_id")} AS subject,
           CASE WHEN verdict = 'contraindicated' THEN 'biolink:contraindicated_in'
                ELSE coalesce(min(predicate), 'biolink:related_to') END AS predicate,
           {_curie("object_id")} AS object, 'biolink:Association' AS category, verdict = 'negated' AS negated,
           list(prefix || doc_id ORDER BY doc_id) AS publications, count(*) AS evidence_count,
           round(CAST(max(score) AS DOUBLE), 3) AS has_confidence_score,
           'prediction' AS knowledge_level, 'text_mining_agent' AS agent_type, '{SOURCE}' AS primary_knowledge_source,
           'msds:' || relation AS original_predicate, bool_or(is_side_effect) AS is_side_effect, model
    FROM ({STATEMENTS}) LEFT JOIN {{predicates}} USING (relation) CROSS JOIN {{cited}}
    GROUP BY model, subject_id, relation, object_id, verdict ORDER BY subject, predicate, object, negated, id
"""


def export_kgx(config: Config, model: str | None, folder: Path) -> tuple[int, int]:
    """Write `nodes.tsv` and `edges.tsv` in the folder, and return how many of each there are."""
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder}: this is a file; name a folder for nodes.tsv and edges.tsv")
    predicates = pa.table({"relation": list(PREDICATES), "predicate": list(PREDICATES.values())})
    with (
        select(config, model) as selection,
        replacing(folder / "nodes.tsv") as node_path,
        replacing(folder / "edges.tsv") as edge_path,
        node_path.open("wb") as nodes,
        edge_path.open("wb") as edges,
    ):
        node_count = write_tsv(selection.batches(NODES, categories=_categories()), nodes)
        cited = pa.table({"prefix": ["note:" if config.clinical else "PMID:"]})
        return node_count, write_tsv(selection.batches(EDGES, predicates=predicates, cited=cited), edges)


def _categories() -> pa.Table:
    ranked = [*CATEGORIES.items(), ("ChemicalEntity", OTHER_CHEMICALS)]
    return pa.Table.from_pylist(
        [
            {"semantic_type": kind, "category": f"biolink:{category}", "place": place}
            for place, (category, kinds) in enumerate(ranked)
            for kind in kinds.split()
        ]
    )
