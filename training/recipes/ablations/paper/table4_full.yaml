# Table 4, row 4: action history and the historical vision encoder. This is the paper recipe's own navigator.
extends: paper
run: [navigator]
