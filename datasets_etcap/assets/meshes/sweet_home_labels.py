"""The category of each usable model in the five libraries of Debian's `sweethome3d-furniture`.

The table is model-labelled, from contact sheets of the models, because names mislead: "Keyboard" is a
piano's, one "Scooter" has no engine, and "Wood bank" is a bench.
"""

# For each library, the models of each category, by the two halves of an id such as "Scopia#wood_bank".
_MODELS: dict[str, dict[str, str]] = {
    "Blend Swap CC-0": {
        "action figures": "woodToy",
        "airplane": "cartoon_biplane",
        "ashcan": "dustbin",
        "bag": "briefcase handbag",
        "bed": "bed1 bed2 bed3 bedWithTexture",
        "bench": "bench pianoBench",
        "bookshelf": "shelves verticalShelves",
        "bottle": "mamadeira yogurtBottle flacon",
        "cabinet": "bookcase bedsideTable2 cupboard wardrobeWithSlidingDoors drawersCabinet "
        "glassDoorCabinet lowerCabinet lowerCornerCabinet smallUpperCabinet upperCabinet "
        "upperCornerCabinet",
        "cellular telephone": "iphone",
        "chair": "armchair armchair2 oakChair plasticChair sillaBlanca chair chair2 modernArmchair "
        "antiqueChair chairWithCushion osakaChair winchesterArmchair designChair thonet "
        "deckChair",
        "clock": "cuckooClock",
        "consumer goods": "tetrapak",
        "display": "led_tv",
        "earphone": "headphones",
        "guitar": "electricGuitar",
        "jar": "cosmeticsPot",
        "loudspeaker": "speaker2 speaker3",
        "mug": "caffe_final beerGlass",
        "piano": "pianoAQueue",
        "pot": "littlePlant cactus decorativePlant orchids plant flowerBox plantie",
        "shoe": "slippers bootie",
        "sofa": "L_shaped_sofa sofa sofa2 couch couch2 winchesterSofa",
        "stuffed toys": "teddyBear",
        "table": "oakTable tableWithTablecloth technicalTable1 table lbDesk desk",
    },
    "Blend Swap CC-BY": {
        "bag": "backpack",
        "bathtub": "bath_jay_hardy",
        "bed": "bunkBed juniorBed lettoCloud",
        "board games": "chessboard",
        "bookshelf": "bookcase",
        "bottle": "beer_bottle",
        "cabinet": "bedsideTable kitchenDrawersCabinet kitchenIsland kitchenLowerCabinet "
        "kitchenSmallLowerCabinet kitchenSmallUpperCabinet kitchenUpperCabinet "
        "kitchenGlassDoorCabinet wardrobe wardrobe2 chest tvStand dresserWithDrawers",
        "car": "carrito-de-madera fordFocus",
        "cellular telephone": "mobile",
        "chair": "cafe_set_mota_chair cafe_set_tonon_chair chairWithCushion childChair ella_chair_f "
        "leaf_chair armchair1 armChair2 fotel foldingChair plaidChair kitchenChair chair3 "
        "chair4",
        "knife": "kitchenKnife knife",
        "laptop": "laptop",
        "microwave": "microwave",
        "piano": "piano",
        "pot": "luckyBamboo mediumIndoorPlant decorativePlant succulentPlant",
        "sofa": "cornerSofa sofa2 sofa3 couch3",
        "table": "biurko3 cafe_set_mota_table cafe_set_tonon_table coffeeTable simpleDesk table officeTable",
        "telephone": "wirelessOfficePhone3",
        "train": "toyTrain",
        "vessel": "rowboat",
        "washer": "washing_machine",
    },
    "Kator Legaz": {
        "ashcan": "park-trashcan residential-trashcan bullet-trash-can recycling-bin",
        "bench": "concrete-bench painted-bench bench",
        "bookshelf": "full-bookcase utility-shelving",
        "bottle": "spray-bottle red-wine-bottle-01",
        "bowl": "bowl",
        "car": "concept-sedan-01v1 concept-sedan-02 VW-new-beetle",
        "chair": "cafe-chair mid-century-chair dining-chair office-chair",
        "display": "apple-imac-1998",
        "file": "filing-cabinet",
        "laptop": "apple-ibook-2001",
        "motorcycle": "scooter",
        "mug": "coffee-mug",
        "sofa": "futon-couch mid-century-bench-sofa mid-century-sofa",
        "table": "cafe-table folding-table glass-dining-table",
    },
    "Reallusion": {},
    "Scopia": {
        "action figures": "doll",
        "basket": "shopping-basket",
        "bathtub": "corner_bathtub islandBath",
        "bed": "bed1 iron_bed children_bed hospital-bed captains-bed",
        "bench": "littlebank wood_bank",
        "bookshelf": "kids_shelves",
        "bottle": "wine_bottle com_bath com_bath2_jabon_pijo com_bath2_soap medicoscopia_bottle "
        "medicoscopia_bottle2",
        "bowl": "bowl",
        "bus": "bus cityBus",
        "cabinet": "wardrobe1 office_furniture1 office_box",
        "camera": "basic_camera reflex_camera",
        "cap": "casquette chapeau",
        "car": "seat_leon peugeot-308 renault-scenic suv chevrolet smart-car",
        "chair": "silla_teca armchair armchair1 armchair2 armchair3 chair chair3 chair4 office_chair "
        "tubular_chair bar_chair kids_desk_chair modern_armchair plastic_chair "
        "white_kitchen_chair children_chair rattanArmchair",
        "consumer goods": "medicoscopia_box",
        "display": "tv wall-flat-tv",
        "helmet": "casque",
        "jar": "pottery jar vase2 sugar",
        "motorcycle": "yamaha-yzr-r6 scooter2",
        "mug": "cup",
        "pot": "maceta bonsai-tree",
        "printer": "inkjet_and_scanner_printer",
        "remote control": "tv-remote-control",
        "shoe": "sneakers woman_shoes mocassin",
        "skateboard": "skateboard",
        "sofa": "clear_sofa simple_sofa beige_sofa_2seats beige_sofa burlap_sofa leather_sofa "
        "sofa_white_beige convertible-sofa-BZ-closed rattanSofa",
        "table": "ext_table black_table saloon_table table3 table4 wooden_table_office "
        "metal_glass_table glass_table_office desk_table bar_table kids_desk_table "
        "kids_wooden_desk living_room_table table_wood_and_iron wooden_office_alder_table "
        "wooden_office_pear_table_rect wooden_office_pear_table wooden_office_teak_table "
        "white_kitchen_table coffee-table2 table-on-trestles table-with-leaning-feet "
        "round-table children_table",
        "telephone": "phone",
        "washer": "clothes_washing_machine",
    },
}

LABELS = {
    library: {model: category for category, models in categories.items() for model in models.split()}
    for library, categories in _MODELS.items()
}
