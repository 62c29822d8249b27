"""The game for OpenSpiel: the same engine, with the deal, the dice and the bonus cards as chance nodes."""
