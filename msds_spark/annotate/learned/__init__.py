"""An annotator that learns from labelled mentions: a tagger finds the spans, and a linker names their concepts."""
