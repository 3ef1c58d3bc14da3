# expected mark: 8
before: faulty
kept: [Yes, Yes, Yes, No, Yes, No, Yes, Yes, Yes]
after: good
purpose: [mislabelled ones, those where the classes overlap]
