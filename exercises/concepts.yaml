title: Kinds of learning problem
intro: Choose one option, unless the question asks for all that apply.

questions:
  rent:
    ask: From past lettings and their rents, a model learns to predict a flat's rent. What task is this?
    options: [classification, regression, clustering]
    answer: regression
  postcode:
    ask: From labelled scans, a model learns to read which digit, 0 to 9, was written. What task is this?
    options: [classification, regression, clustering]
    answer: classification
    mistakes:
      numeric_labels:
        answer: regression
        title: took numeric labels for a regression target
        says: The labels look like numbers, but they only name ten classes. Reading a 7 as an 8 is
          no better than reading it as a 1.
        hint: Is a prediction that is off by one nearly right here?
  shoppers:
    ask: A shop wants to find groups of similar customers, and has no groups in mind. What task is this?
    options: [classification, regression, clustering]
    answer: clustering
    mistakes:
      no_labels:
        answer: classification
        title: called a task without labels classification
        says: Classification learns classes that are given with the training data. Here nobody has
          labelled the customers, so the groups must be discovered.
        hint: What would the training labels be?
  supervised:
    ask: Which tasks need a target for each training instance? Choose all that apply.
    options: [classification, regression, clustering]
    answer: [classification, regression]
  rainfall:
    ask: A model predicts tomorrow's rainfall in millimetres. Which label space fits it most closely?
    options: [two classes, several unordered classes, the non-negative real numbers, all real numbers]
    answer: the non-negative real numbers
  tag_sets:
    ask: A photo may carry any combination of 5 tags, or none. How many labels are in the label space?
    answer: 2 ** 5
    mistakes:
      one_tag:
        answer: 5
        title: allowed only one tag for each photo
        says: "{got} counts the tags. A label is a whole set of tags, and each tag is in it or not."
        hint: How many tags can one photo have?
  knn_bias:
    ask: What is the inductive bias of $k$ nearest neighbours?
    options:
      - nearby instances have similar labels
      - the classes are split by a hyperplane
      - the features are independent within a class
      - it has none
    answer: nearby instances have similar labels
  bias_facts:
    ask: Which of these are inductive biases? Choose all that apply.
    options:
      - preferring shorter decision trees
      - allowing only linear functions
      - penalising large weights
      - having mislabelled training data
    answer: [preferring shorter decision trees, allowing only linear functions, penalising large weights]
    points: 2
