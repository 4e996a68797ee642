"""Live's Undo history. Only names and parameters are undone, but any edit empties Redo."""


class History:
    def __init__(self):
        #: A step is a function that sets a value, with the value before and the value after.
        self.done, self.undone = [], []

    def record(self, *step):
        self.undone.clear()
        self.done += [step] if step else []

    def undo(self):
        self.undone.append(self.done.pop())
        change, before, _ = self.undone[-1]
        change(before)

    def redo(self):
        self.done.append(self.undone.pop())
        change, _, after = self.done[-1]
        change(after)
