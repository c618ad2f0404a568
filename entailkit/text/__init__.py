"""spaCy annotation, the WordNet lexicon and word vectors."""
