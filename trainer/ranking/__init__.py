"""Fits the retrieval models, and teaches the reranker on lists that the serving code makes."""
