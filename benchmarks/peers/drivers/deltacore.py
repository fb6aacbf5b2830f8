from functools import cache

from deltacore_cli import DeltaCore


class Driver:
    def __init__(self, folder):
        self.project = cache(lambda scope: DeltaCore(folder, project=scope, create=True))

    def add(self, scope, events):
        assert self.project(scope).ingest(events).accepted == len(events)
        assert self.project(scope).monitor().unembedded == 0

    def add_files(self, scope, files):
        self.project(scope).ingest_files(*files)
        assert self.project(scope).monitor().unembedded == 0

    def search(self, scope, text):
        return [result.id for result in self.project(scope).query(text, k=10).results]
