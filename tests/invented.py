"""Builders of invented PubMed records and vocabularies."""

import json
import random
import sys
import textwrap
from pathlib import Path
from xml.sax.saxutils import escape

import pyarrow as pa

DOCTYPE = '<!DOCTYPE PubmedArticleSet PUBLIC "-//NLM//DTD" "https://dtd.invalid/pubmed.dtd">'
THERAPY = ("Asthma/drug therapy", "Budesonide/therapeutic use")


def article(pmid, title="A title.", abstract="", headings=(), version=1, revised=None):
    def name(kind, text):
        return f'<{kind}Name MajorTopicYN="{"NY"[text[0] == "*"]}">{escape(text.lstrip("*"))}</{kind}Name>'

    marked = "".join(
        f"<MeshHeading>{name('Descriptor', first)}{''.join(name('Qualifier', other) for other in others)}</MeshHeading>"
        for first, *others in (heading.split("/") for heading in headings)
    )
    date = f"<DateRevised><Year>{revised}</Year><Month>01</Month><Day>02</Day></DateRevised>" if revised else ""
    return (
        f'<PubmedArticle><MedlineCitation><PMID Version="{version}">{pmid}</PMID>{date}<Article>'
        f"<ArticleTitle>{escape(title)}</ArticleTitle><Abstract><AbstractText>{escape(abstract)}</AbstractText></Abstract>"
        f"</Article><MeshHeadingList>{marked}</MeshHeadingList></MedlineCitation></PubmedArticle>\n"
    )


def deletion(pmid, version=1):
    return f'<DeleteCitation><PMID Version="{version}">{pmid}</PMID></DeleteCitation>\n'


def article_set(*records):
    return f'<?xml version="1.0"?>\n{DOCTYPE}\n<PubmedArticleSet>\n{"".join(records)}</PubmedArticleSet>\n'


def medline_record(pmid, title, abstract, headings, width=80):
    fields = [("PMID", str(pmid)), ("TI", title), ("AB", abstract), *(("MH", heading) for heading in headings)]
    wrapper = {"subsequent_indent": " " * 6, "break_long_words": False, "break_on_hyphens": False}
    lines = [textwrap.fill(text, width, initial_indent=f"{tag:<4}- ", **wrapper) for tag, text in fields if text]
    return "\n".join([*lines, "SO  - Invented.", "", ""])


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path


def terms(**concepts):
    """Each concept's first term is its name."""
    return pa.Table.from_pylist(
        [
            {"concept_id": concept, "term": term, "preferred": at == 0}
            for concept, names in concepts.items()
            for at, term in enumerate(names)
        ]
    )


def atom(cui, name, source="MSH", descriptor="", language="ENG", status="P", suppress="N"):
    return f"{cui}|{language}|{status}|L1|PF|S1|Y|A1|||{descriptor}|{source}|MH|X|{name}|0|{suppress}||\n"


def write_umls(folder):
    """A Metathesaurus in which budesonide's old CUI, C8000002, has been retired."""
    atoms = [
        atom("C9000001", "Asthma", descriptor="D900001"),
        atom("C9000001", 'Wheezy "chest', "SNOMEDCT_US", status="S"),
        atom("C9000001", "Asthme", "MSHFRE", "D900001", "FRE", "S"),
        atom("C9000001", "Phthisic", "SNOMEDCT_US", status="S", suppress="O"),
        atom("C9000002", "Budesonide", descriptor="D900002"),
        atom("C9000007", "Inventicort", descriptor="D900002"),
        atom("C9000003", "Cough", "SNOMEDCT_US"),
        atom("C9000004", "Common Cold", descriptor="D900004"),
        atom("C9000005", "Cold Temperature", descriptor="D900005"),
    ]
    types = {1: "T047", 2: "T121", 3: "T184", 4: "T047", 5: "T070", 7: "T121"}
    write(folder / "MRCONSO.RRF", "".join(atoms))
    write(folder / "MRSTY.RRF", "".join(f"C900000{number}|{kind}|A1|Name|AT1||\n" for number, kind in types.items()))
    write(folder / "MRCUI.RRF", "C8000002|2010AA|SY|||C9000002|Y|\nC8000003|2010AA|DEL|||||\n")
    return folder


def predication(number, predicate, subject, object_):
    return f'"{number}","1","1","{predicate}","{subject}","a","phsu","1","{object_}","b","dsyn","1",\\N,\\N,\\N\n'


def write_metamap(folder):
    """Like NLM's launcher, a shell script that runs the program as its child."""
    program = Path(__file__).with_name("fake_metamap.py")
    launcher = write(folder / "metamap", f'#!/bin/sh\n"{sys.executable}" -S "{program}" "{folder}" "$@"\nexit 0\n')
    launcher.chmod(0o755)
    return launcher


def invented_pairs(count, flip=(0.0, 0.0), words=8):
    """'helps' marks a positive and 'harms' a negative. `flip` is the chance that each class gets the wrong label."""
    rng, rows = random.Random(0), []
    for number in range(count):
        label = rng.randrange(2)
        filler = " ".join(rng.choices("a of the day trial dose week group".split(), k=rng.randint(words // 3, words)))
        sentence = f"drug {'helps' if label else 'harms'} ache {filler}"
        spans = {"subject_start": 0, "subject_end": 4, "object_start": 11, "object_end": 15}
        rows.append(
            {"doc_id": str(number), "sentence": sentence, **spans, "label": label ^ (rng.random() < flip[label])}
        )
    return pa.Table.from_pylist(rows)


def write_tiny_encoder(folder, more_words=""):
    """A BERT of random weights that knows the words of `invented_pairs`."""
    import torch
    from transformers import BertConfig, BertForMaskedLM, BertTokenizer

    words = "[PAD] [UNK] [CLS] [SEP] [MASK] @ # $ [ ] sep drug disease ache"
    words += f" helps harms ignores a of the day trial dose week group {more_words}"
    tokenizer = BertTokenizer(vocab={word: at for at, word in enumerate(words.split())})
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    torch.manual_seed(0)
    BertForMaskedLM(BertConfig(vocab_size=len(tokenizer), initializer_range=0.2, **sizes)).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def invented_triplets(count):
    """As `invented_pairs`, with two relations, entity types, and a few sentences for each pair of ids."""
    rows = invented_pairs(count).to_pylist()
    for number, row in enumerate(rows):
        relation = ["NA", "helps", "harms"][number % 3]
        verb, rest = "ignores" if relation == "NA" else relation, row["sentence"][10:]
        row |= {"sentence": f"drug {verb}{rest}", "object_start": len(verb) + 6, "object_end": len(verb) + 10}
        row |= {"relation": relation, "label": int(relation != "NA"), "subject_type": "drug", "object_type": "disease"}
        row |= {"subject_id": str(number % 20), "object_id": "ache"}
    return pa.Table.from_pylist(rows)


def invented_trials(pmids, seed=0, qualifiers="therapeutic use"):
    rng = random.Random(seed)
    drugs, ills = ["Budesonide", "Albuterol", "Metformin"], ["Asthma", "Obesity", "Pneumonia"]
    for pmid in pmids:
        drug, ill, harm = rng.choice(drugs), rng.choice(ills), rng.choice(["Cough", "Tremor"])
        text = f"We gave {drug} to {rng.randrange(999)} people with {ill}. {harm} developed after {drug}."
        yield article(
            pmid,
            f"{drug} for {ill}.",
            text,
            [f"{drug}/{qualifiers}", f"{ill}/drug therapy", f"{harm}/chemically induced"],
        )


def as_lines(pairs):
    """In OpenNRE's layout."""

    def line(row):
        sides = {
            key: {"pos": [row[f"{role}_start"], row[f"{role}_end"]], "type": row.get(f"{role}_type")}
            for key, role in (("h", "subject"), ("t", "object"))
        }
        relation = row.get("relation", "treats") if row["label"] else "NA"
        return json.dumps({"text": row["sentence"], **sides, "relation": relation}) + "\n"

    return "".join(map(line, pairs.to_pylist()))


def as_crowdtruth(pairs, scores):
    rows = [["Sent_id", "relation", "sentence_relation_score", "crowd", "baseline", "test_partition"]]
    rows[0] += ["term1", "b1", "term2", "b2", "sentence"]
    for number, (pair, score) in enumerate(zip(pairs.to_pylist(), scores, strict=True)):
        text, spans = pair["sentence"], [(pair[f"{role}_start"], pair[f"{role}_end"]) for role in ("object", "subject")]
        terms = [cell for start, end in spans for cell in (text[start:end], start)]
        rows.append([number, "treat", score, 2 * pair["label"] - 1, -1, "NA", *terms, text])
    return "".join(",".join(f'"{cell}"' for cell in row) + "\n" for row in rows)
