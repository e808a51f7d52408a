# Tran and Kavuluru (2019): their recipe, and their sample of 10,134 examples (section 4.1.2).
recipe: paper
relation: treats
export:
  size: 10134
  ratio: "1:2"
