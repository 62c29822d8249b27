GAMBLER = {p: dict(threshold=0.35, alarm=0.3, pull=0.15, drag=0.05, rush=0.5) for p in range(2,7)}
